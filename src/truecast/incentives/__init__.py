"""What a selfish expert would do: best reports, the search for lies, and the paper's protocols."""
