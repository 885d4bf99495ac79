"""`make test-gpu`: does nmt_lab work on this machine's GPUs, and how fast is it there?"""
