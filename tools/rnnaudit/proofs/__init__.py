"""What holds for every word or every n: certificates, automata, Procedure 1 and capacity."""
