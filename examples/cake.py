import random

import hydra

import multirun_designs


@hydra.main(config_path=".", config_name="cake", version_base="1.3")
def bake(cfg):
    noise = random.Random(str(cfg)).gauss(0, 0.3)
    taste = 0.04 * cfg.sugar - 0.0004 * cfg.oven.heat * cfg.oven.minutes + noise
    return {"taste": 5 + taste, "price": 0.01 * cfg.sugar + 0.3 * cfg.eggs}


if __name__ == "__main__":
    multirun_designs.allow_hydra()  # needed on Python 3.14
    bake()
