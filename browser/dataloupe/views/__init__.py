"""The screen. Each part has its logic here, and its drawing under page/."""
