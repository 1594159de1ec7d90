"""Two threads take two locks in opposite orders, while a third waits harmlessly for work."""

import queue
import threading

accounts, ledger = threading.Lock(), threading.Lock()
both = threading.Barrier(2)


def idle():
    queue.Queue().get()


def transfer(first, second):
    with first:
        both.wait()
        second.acquire()  # deadlock


threads = [threading.Thread(target=idle)]
threads += (threading.Thread(target=transfer, args=pair) for pair in ((accounts, ledger), (ledger, accounts)))
for thread in threads:
    thread.start()
print("started", flush=True)
threads[1].join()
