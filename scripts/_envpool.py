"""EnvPool's Blackjack under the workload of our vector env, for measure_speed.py."""

import json
import time

import envpool
import numpy as np

if __name__ == "__main__":
    envs = envpool.make("Blackjack-v1", env_type="gymnasium", num_envs=1024, num_threads=1, seed=0)
    envs.reset()
    all_actions = np.random.default_rng(0).integers(0, 2, (500, 1024), np.int32)
    start = time.process_time()
    rounds = sum(np.count_nonzero(envs.step(actions)[2]) for actions in all_actions)
    print(json.dumps({"rounds_per_cpu_second": rounds / (time.process_time() - start)}))
