"""One module for each format that `grind import` reads. Each fills a `Haul`."""
