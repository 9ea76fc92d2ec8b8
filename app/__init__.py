"""narrows names the resource that limited a load run."""
