"""What a model's heads do: attention maps, roles, ablation, pruning and effective rank.

Everything here works from outside the model, by hooks and copies, so training pays nothing.
"""
