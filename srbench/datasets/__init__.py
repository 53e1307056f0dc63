"""Where HR images come from: named sets, downloads and folders."""
