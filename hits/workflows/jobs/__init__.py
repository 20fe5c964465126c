"""Heavy work, kept out of the web workers, which raters depend on.

`handlers` registers the kinds of job, `orders` makes their rows, and `runner` runs them.
"""
