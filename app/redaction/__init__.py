"""Replace what identifies a site with stand-ins, the same one each time a name recurs."""
