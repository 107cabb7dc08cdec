"""Files of results, one for each version and a row for each example, as tools write them."""
