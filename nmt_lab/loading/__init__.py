"""What every use of a finished run starts from: its model, and text to try it on."""
