"""What a selfish expert would do: best responses, selfish play, and the search for lies."""
