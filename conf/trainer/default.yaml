accelerator: auto  # cuda if there is a GPU, else cpu
precision: auto  # fp32, bf16 or fp16; auto is bf16 where there is, else fp16 on a GPU or fp32
cpu_bf16: ${oc.select:scale.cpu_bf16,true}  # false keeps auto at fp32 on every CPU
devices: 1  # ranks of one run on a node; more than one is DDP
nodes: 1
accumulate: ${oc.select:scale.accumulate,1}  # pieces of a rank's share of a batch, to save memory
compile: false  # torch.compile
cuda_graphs: false  # replay each batch shape's kernels; used on one GPU a run, except in fp16
checkpoint_seconds: 300  # between checkpoints to resume from
keep_branch: true  # keeps branch.pt, from which train.extend goes on
