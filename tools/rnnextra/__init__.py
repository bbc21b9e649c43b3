"""What `rnncount` offers to programs, and its chapters do not share. It forwards these names.

`plot` is an adapter that no chapter uses. The others are constructions of the book's own, each of
which one chapter derives and proves.
"""
