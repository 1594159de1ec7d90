"""A data set that fails in a worker: of a DataLoader, or with `spawn`, of torch.multiprocessing."""

import sys

import torch


class Parcels(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return [1.5, 2.5][index]


def work(rank):
    Parcels()[3]


if __name__ == "__main__":
    if sys.argv[1:] == ["spawn"]:
        torch.multiprocessing.spawn(work)
    list(torch.utils.data.DataLoader(Parcels(), num_workers=1))
