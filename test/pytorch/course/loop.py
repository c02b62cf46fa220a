"""Home-made training loops."""
import copy

import torch
from torch import nn
from torch.optim import lr_scheduler, swa_utils

from common import Net, batch, loss_of, scenario


class Job:
    """One start of a script. `parts` is what it saves, by key."""

    def __init__(self, clock, seed=0, model=Net, optimizer=lambda params: torch.optim.Adam(params, 1e-3), scheduler=None):
        torch.manual_seed(seed)
        self.clock, self.step, self.model = clock, 0, model()
        self.parts = {"model": self.model, "optimizer": optimizer([p for p in self.model.parameters() if p.requires_grad])}
        if scheduler:
            self.parts["scheduler"] = scheduler(self.parts["optimizer"])

    def load(self, name, *keys):
        state = torch.load(self.clock.folder / name)
        for key in keys or self.parts:
            self.parts[key].load_state_dict(state[key])
        self.step = state.get("step", 0)
        return self

    def set_rate(self, rate):
        self.parts["optimizer"].param_groups[0]["lr"] = rate
        return self

    def learn(self):
        self.parts["optimizer"].zero_grad()
        loss = loss_of(self.model)
        loss.backward()
        self.parts["optimizer"].step()
        if "scheduler" in self.parts:
            self.parts["scheduler"].step()
        return loss

    def save(self, name, **more):
        torch.save({**{key: part.state_dict() for key, part in self.parts.items()}, **more}, self.clock.folder / name)

    def train(self, until, learn=None, names=("step_{}.pt",), **more):
        while self.step < until:
            self.step += 1
            loss = (learn or self.learn)()
            if self.step % 100 == 0:
                for name in names:
                    self.save(name.format(self.step), step=self.step, loss=loss.item(), **more)
                self.clock.look()
        return self

    def train_epochs(self, count):
        for epoch in range(count):
            for _ in range(37):
                self.learn()
            self.save(f"epoch_{epoch}.pt", epoch=epoch)
            self.clock.look()


def cosine(optimizer):
    return lr_scheduler.CosineAnnealingLR(optimizer, 1000)


def sgd(params):
    return torch.optim.SGD(params, 0.05, momentum=0.9)


@scenario("started-over")
def started_over(clock):
    Job(clock).train(600)
    Job(clock, seed=1).train(200)


@scenario("started-over")
def started_over_with_the_same_seed(clock):
    Job(clock).train(600)
    Job(clock).train(200)


@scenario("started-over")
def started_over_with_another_network(clock):
    Job(clock).train(600)
    Job(clock, model=lambda: nn.Sequential(nn.Linear(32, 64), nn.Linear(64, 24))).train(200)


@scenario("started-over")
def started_over_beside_its_best(clock):
    Job(clock).train(500, names=("last.pt", "best.pt")).train(600, names=("last.pt",))
    Job(clock, seed=1).train(100, names=("last.pt",))


@scenario("rolled-back")
def rolled_back(clock):
    Job(clock).train(700)
    Job(clock, seed=1).load("step_300.pt").set_rate(2e-4).train(500)


@scenario("counter-reset")
def epochs_counted_again(clock):
    Job(clock).train_epochs(6)
    Job(clock).load("epoch_5.pt").train_epochs(2)


@scenario("state-lost")
def optimizer_not_loaded(clock):
    Job(clock).train(400)
    Job(clock).load("step_400.pt", "model").train(1200)


@scenario("state-lost")
def scheduler_not_loaded(clock):
    Job(clock, scheduler=cosine).train(300)
    Job(clock, scheduler=cosine).load("step_300.pt", "model", "optimizer").train(500)


@scenario("state-lost")
def average_dropped(clock):
    job = Job(clock)
    job.parts["ema"] = copy.deepcopy(job.model)
    job.train(300)
    Job(clock).load("step_300.pt").train(500)


@scenario("diverged", sound="step_500.pt")
def diverged_to_nan(clock):
    Job(clock, optimizer=sgd).train(500).set_rate(50).train(900)


@scenario("diverged", sound="step_400.pt")
def diverged_and_finite(clock):
    Job(clock).train(400).set_rate(0.1).train(500).set_rate(30).train(800)


@scenario("finished")
def finished(clock):
    Job(clock).train(400, config={"max_iters": 400})


@scenario()
def resumed_rightly(clock):
    Job(clock, scheduler=cosine).train(300, config={"max_iters": 1000})
    Job(clock, seed=1, scheduler=cosine).load("step_300.pt").train(600, config={"max_iters": 1000})


@scenario()
def counted_in_epochs(clock):
    Job(clock, scheduler=cosine).train_epochs(6)


@scenario()
def mixed_precision_with_skipped_steps(clock):
    job = Job(clock)
    scaler = job.parts["scaler"] = torch.amp.GradScaler("cpu", init_scale=2.0**40, growth_interval=5)

    def learn():
        job.parts["optimizer"].zero_grad()
        with torch.autocast("cpu", torch.float16):
            loss = loss_of(job.model)
        scaler.scale(loss).backward()
        scaler.step(job.parts["optimizer"])
        scaler.update()
        return loss

    job.train(500, learn)


@scenario()
def accumulation_that_changes(clock):
    job = Job(clock)

    def learn():
        loss = loss_of(job.model)
        loss.backward()
        if job.step % (1 if job.step <= 100 else 4) == 0:
            job.parts["optimizer"].step()
            job.parts["optimizer"].zero_grad()
        return loss

    job.train(600, learn)


@scenario()
def adversarial(clock):
    job = Job(clock)
    critic = job.parts["critic"] = nn.Sequential(nn.Linear(24, 48), nn.ReLU(), nn.Linear(48, 1))
    judging = torch.optim.Adam(critic.parameters(), 1e-3)
    job.parts = {"critic_optimizer": judging, **job.parts}

    def learn():
        for _ in range(3):
            x, y = batch()
            judging.zero_grad()
            (nn.functional.softplus(-critic(y)) + nn.functional.softplus(critic(job.model(x).detach()))).mean().backward()
            judging.step()
        job.parts["optimizer"].zero_grad()
        loss = -critic(job.model(batch()[0])).mean()
        loss.backward()
        job.parts["optimizer"].step()
        return loss

    job.train(500, learn)


def frozen_net():
    model = Net()
    model.first.requires_grad_(False), model.head.requires_grad_(False)
    return model


@scenario()
def frozen_layers(clock):
    Job(clock, model=frozen_net).train(500)


@scenario("diverged", sound="step_300.pt")
def diverged_between_frozen_layers(clock):
    Job(clock, model=frozen_net, optimizer=sgd).train(300).set_rate(1e30).train(500)


class Adapted(nn.Module):
    def __init__(self):
        super().__init__()
        self.base = Net().requires_grad_(False)
        self.lora_A, self.lora_B = nn.Linear(32, 16, bias=False), nn.Linear(16, 24, bias=False)
        nn.init.zeros_(self.lora_B.weight)

    def forward(self, x):
        return self.base(x) + self.lora_B(self.lora_A(x))


@scenario()
def low_rank_adapter(clock):
    Job(clock, model=Adapted).set_rate(1e-8).train(100).set_rate(1e-2).train(500)


@scenario()
def second_stage_with_more_layers(clock):
    job = Job(clock, model=frozen_net).train(300)
    job.parts["optimizer"] = torch.optim.Adam(job.model.requires_grad_().parameters(), 1e-3)
    job.train(500)


@scenario()
def second_stage_at_a_lower_rate(clock):
    job = Job(clock).train(300)
    job.parts["optimizer"] = torch.optim.Adam(job.model.parameters(), 1e-4)
    job.train(500)


@scenario()
def weight_averaging(clock):
    job = Job(clock, scheduler=cosine).train(300)
    average = job.parts["swa"] = swa_utils.AveragedModel(job.model)
    job.parts["scheduler"] = swa_utils.SWALR(job.parts["optimizer"], 5e-4)
    job.train(600, lambda: (job.learn(), average.update_parameters(job.model))[0])


@scenario()
def warm_restarts(clock):
    Job(clock, scheduler=lambda optimizer: lr_scheduler.CosineAnnealingWarmRestarts(optimizer, 250)).train(600)


@scenario()
def a_new_schedule_for_each_cycle(clock):
    job = Job(clock)
    for end in (300, 500):
        job.set_rate(1e-3).parts["scheduler"] = lr_scheduler.CosineAnnealingLR(job.parts["optimizer"], 300)
        job.train(end)


@scenario()
def warm_up_that_stops(clock):
    job = Job(clock, scheduler=lambda optimizer: lr_scheduler.LinearLR(optimizer, 0.1, total_iters=100)).train(100)
    job.parts["scheduler"].step = lambda: None
    job.parts["scheduler"].state_dict = lambda own=job.parts["scheduler"]: {k: v for k, v in vars(own).items() if k not in ("optimizer", "step", "state_dict")}
    job.train(400)


@scenario()
def large_embedding_and_a_mask(clock):
    def model():
        net = Net()
        net.register_buffer("mask", torch.full((48, 48), -torch.inf).triu(1))
        net.head.register_buffer("table", 20 * torch.randn(64, 48))
        return net

    Job(clock, model=model).train(400)


@scenario()
def weights_exported_between_full_saves(clock):
    job = Job(clock, scheduler=cosine)
    for step in (100, 200, 300):
        job.train(step)
        torch.save(job.model.state_dict(), clock.folder / f"weights_{step}.pt")
        clock.look()
