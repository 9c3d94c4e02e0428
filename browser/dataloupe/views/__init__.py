"""The live screen: for each part of the page, the Panel component that answers it."""
