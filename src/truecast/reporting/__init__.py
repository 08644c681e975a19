"""What the terminal, the plots and the pages share: words, number formats, tables and charts."""
