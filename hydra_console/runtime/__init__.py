"""What every process of the console stands on: the data folder, the log and the embedded broker."""
