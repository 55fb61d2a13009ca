# SPDX-License-Identifier: GPL-2.0-only
"""Trains Stable-Baselines3's DQN on the queue agent, and takes its policy back to the devices.

    ./innet python examples/python/train-queue.py --seeds=5

The agent learns while a NIC takes its time over each decision. Tiles and a Q table are then fitted
to the network, and run on the NIC and the FPGA with no Python.
"""

import argparse
import tempfile
from pathlib import Path

import innet
from stable_baselines3 import DQN

SCRIPT = "scratch/queue-agent.cc"
METRIC = "late_mean_reward"


def train(env: innet.Env, steps: int, seed: int) -> DQN:
    model = DQN("MlpPolicy", env, gamma=0.8, learning_rate=2e-3, learning_starts=1000,
                batch_size=128, train_freq=8, target_update_interval=250, exploration_fraction=0.5,
                policy_kwargs={"net_arch": [32, 32]}, seed=seed, device="cpu")
    return model.learn(steps)


def play(env: innet.Env, model: DQN, seed: int) -> float:
    state, info = env.reset(seed=seed)
    while "metrics" not in info:
        state, _, _, _, info = env.step(model.predict(state, deterministic=True)[0])
    return float(info["metrics"][METRIC])


def simulate(**flags: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return innet.run(SCRIPT, out=folder, **flags).metrics[METRIC]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=1, help="agents to train")
    parser.add_argument("--steps", type=int, default=12000, help="decisions that each learns from")
    parser.add_argument("--out", type=Path, default=Path("results/train-queue"),
                        help="folder for the policies")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)

    print("seed  random     DQN     NIC    FPGA  gain kept on NIC  agreement: tiles  table")
    with innet.Env(SCRIPT, site="nic") as env:
        for seed in range(1, options.seeds + 1):
            model = train(env, options.steps, seed)
            fitted = innet.fit(env, model, episodes=1, seed=seed)
            path = options.out / f"policy-{seed}.json"
            fitted.save(path)

            unseen = 1000 + seed
            random, trained = simulate(policy="random", RngRun=unseen), play(env, model, unseen)
            nic, fpga = (simulate(site=site, policy="frozen", policy_file=path, RngRun=unseen)
                         for site in ("nic", "fpga"))
            print(f"{seed:4} {random:7.3f} {trained:7.3f} {nic:7.3f} {fpga:7.3f} "
                  f"{(nic - random) / (trained - random):17.1%} "
                  f"{fitted.agreement['tiles']:17.1%} {fitted.agreement['table']:6.1%}", flush=True)
    print(f"The policies are in {options.out}")


if __name__ == "__main__":
    main()
