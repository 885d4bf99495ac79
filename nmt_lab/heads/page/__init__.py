"""The page about one run's heads. Its frame and its files are those of a study's report."""
