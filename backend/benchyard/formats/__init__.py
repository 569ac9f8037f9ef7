"""Parsers for the result files of other tools.

`recognition.read_uploads` is the entry point: it turns bytes into `Result`s, and uses no
database or network. Each format's module has a `parse` function or a `Parser` class, and the
`SIGNATURES` that recognise it.
"""
