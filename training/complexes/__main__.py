"""Print the held-out accuracy on complexes. No weights are written."""

from threadpoolctl import threadpool_limits

from training.complexes.accuracy import print_accuracy
from training.complexes.held_out import Fits
from training.complexes.pools import real_pools

if __name__ == "__main__":
    with threadpool_limits(1):
        print_accuracy(list(Fits(real_pools()).held_out()))
