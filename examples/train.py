"""Made `training.log`: torchrun --nproc-per-node 4 train.py. One rank's data has a label too many."""

import torch
import torch.distributed as dist

LABELS = {"person": 0, "place": 1, "date": 2}


def encode(name):
    return LABELS[name]


def load_batch(step):
    names = ["person", "place", "date", "money" if (step, dist.get_rank()) == (31, 2) else "date"]
    return torch.randn(4, 16), torch.tensor(list(map(encode, names)))


def main():
    dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(16, len(LABELS)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    for step in range(1, 101):
        features, labels = load_batch(step)
        loss = torch.nn.functional.cross_entropy(model(features), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if dist.get_rank() == 0:
            print(f"step {step}/100 loss {loss.item():.3f}", flush=True)


main()
