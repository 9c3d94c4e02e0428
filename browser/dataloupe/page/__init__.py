"""The page's code and messages, which servers, notebooks and galleries share."""
