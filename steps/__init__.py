"""The recipe's rules (`rules/*.smk`), one command for each rule, and the modules they share."""
