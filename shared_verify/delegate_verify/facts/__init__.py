"""Works out what happened from the child's calls and its workspace, without reading its report."""
