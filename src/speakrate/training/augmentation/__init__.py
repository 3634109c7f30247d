"""Random changes of tempo, channel and room that training applies to mel power."""
