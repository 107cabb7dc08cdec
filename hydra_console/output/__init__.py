"""What the pages, the API and messages hand out alike: links, downloads, statuses and wording."""
