"""What a trained model's heads do: maps, roles, causes, pruning and used dimensions.

Everything here works from outside the model, by hooks and copies, so training pays nothing.
"""
