"""Loads that fail under the Trainer, Accelerate, Lightning and a distributed checkpoint."""
import json
import shutil
import textwrap

import torch
from follow import Advice
from nets import Net, tiny_gpt, trainer

RESUME = """
    from nets import *
    model = tiny_gpt()
    # advice goes here
    job = trainer(model, path + "-again", steps=6)
    job.train(resume_from_checkpoint=path)
"""
ACCELERATE = """
    import torch
    from accelerate import Accelerator
    from nets import *
    accelerator, model = Accelerator(cpu=True), Net()
    accelerator.prepare(model, torch.optim.Adam(model.parameters()))
    accelerator.load_state(path)
    step = int(path.rsplit("/", 1)[1].split("-")[1])
"""


class Frameworks(Advice):
    def trained(self, model, **settings):
        trainer(model, self.run_folder, **settings).train()
        return self.run_folder / "checkpoint-4"

    def has_resumed(self, job):
        self.assertEqual(job["job"].state.global_step, 6)

    def test_tokens_were_added(self):
        self.follow(RESUME, self.trained(tiny_gpt(27)), ["vocabulary", "vocab_size = 27"], ["python"], self.has_resumed)

    def test_an_adapter(self):
        from peft import LoraConfig, get_peft_model

        tiny_gpt().save_pretrained(self.home / "base")
        base = type(tiny_gpt()).from_pretrained(self.home / "base")
        path = self.trained(get_peft_model(base, LoraConfig(r=2, target_modules=["c_attn"], fan_in_fan_out=True)))
        self.follow(RESUME, path, ["LoRA", str(self.home / "base")], ["python"], self.has_resumed)

    def test_only_the_model_was_saved(self):
        script = """
            import torch
            from nets import *
            model = tiny_gpt()
            torch.optim.AdamW(model.parameters()).load_state_dict(torch.load(path + "/optimizer.pt"))  # advice replaces this
        """
        model = tiny_gpt()
        has_weights = lambda job: self.assertTrue(torch.equal(job["model"].lm_head.weight, model.lm_head.weight))  # noqa: E731
        self.follow(script, self.trained(model, save_only_model=True), ["save_only_model"], ["python"], has_weights)

    def test_a_final_model_is_given_for_a_checkpoint(self):
        model = tiny_gpt()
        self.trained(model)
        model.save_pretrained(self.run_folder / "final")
        self.follow(RESUME, self.run_folder / "final", ["only weights"], ["path"], self.has_resumed)

    def test_tied_weights(self):
        script = """
            from safetensors.torch import load_file
            from nets import *
            model = tiny_gpt()
            weights = load_file(path + "/model.safetensors")
            model.load_state_dict(weights)  # advice replaces this
        """
        model = tiny_gpt()
        has_weights = lambda job: self.assertTrue(torch.equal(job["model"].lm_head.weight, model.lm_head.weight))  # noqa: E731
        self.follow(script, self.trained(model), ["tied"], ["python"], has_weights)

    def test_an_adapter_is_never_dropped_or_its_rank_passed_over(self):
        from peft import LoraConfig, get_peft_model

        model = get_peft_model(tiny_gpt(), LoraConfig(r=2, target_modules=["c_attn"], fan_in_fan_out=True))
        path = self.trained(model)
        wider = "from peft import *\nmodel = get_peft_model(model, LoraConfig(r=3, target_modules=['c_attn']))"
        self.follow(textwrap.dedent(RESUME).replace("# advice goes here", wider), path, ["adapter's rank", "with 2 there"], [])
        torch.save(model.state_dict(), self.run_folder / "all.pt")
        script = "import torch\nfrom nets import *\ntiny_gpt().load_state_dict(torch.load(path))"
        self.follow(script, self.run_folder / "all.pt", ["get_peft_model", "do not leave them out"], [])

    def test_a_field_of_another_version(self):
        path = self.trained(tiny_gpt())
        state = path / "trainer_state.json"
        state.write_text(json.dumps(json.loads(state.read_text()) | {"old_counter": 3}))
        self.follow(RESUME, path, ['trainer_state.json has the field "old_counter"'], ["shell"], self.has_resumed)

    def test_the_trainer_gets_a_wrong_path(self):
        path = self.trained(tiny_gpt())
        script = RESUME.replace('path + "-again"', repr(str(self.home / "again")))
        for given in (self.run_folder, path / "model.safetensors", self.run_folder / "checkpoint_4", path / "checkpoint-4"):
            with self.subTest(given):
                self.follow(script, given, [], ["path"], self.has_resumed)

    def test_the_other_formats_name(self):
        script = "import torch\nfrom nets import *\ntiny_gpt().load_state_dict(torch.load(path + '/pytorch_model.bin'), strict=False)"
        self.follow(script, self.trained(tiny_gpt()), ["model.safetensors"], ["shell"])

    def test_accelerate(self):
        from accelerate import Accelerator

        accelerator, model = Accelerator(cpu=True), Net()
        _, optimizer = accelerator.prepare(model, torch.optim.Adam(model.parameters()))
        for step in (10, 20):
            model(torch.ones(6)).sum().backward()
            optimizer.step()
            path = self.run_folder / f"checkpoint-{step}"
            accelerator.save_state(path)
            (path / "ema").mkdir()
            shutil.copy(path / "model.safetensors", path / "ema")
        is_newest = lambda job: self.assertEqual(job["step"], 20)  # noqa: E731
        self.follow(ACCELERATE, path / "ema", ["too deep"], ["path"], is_newest)
        self.follow(ACCELERATE, self.run_folder, ["too shallow"], ["path"], is_newest)
        self.follow(ACCELERATE, path.rename(path.with_name("keep-checkpoint-20")), ["name"], ["shell"], is_newest)

    def test_lightning(self):
        import lightning

        class Task(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.net, self.loss = Net(), torch.nn.CrossEntropyLoss(torch.ones(5))

            def training_step(self, batch):
                return self.net(batch).sum()

            def configure_optimizers(self):
                return torch.optim.Adam(self.parameters())

        job = lightning.Trainer(max_steps=2, logger=False, enable_checkpointing=False, enable_progress_bar=False, enable_model_summary=False)
        job.fit(Task(), torch.utils.data.DataLoader(torch.ones(4, 6)))
        job.save_checkpoint(self.run_folder / "last.ckpt")
        script = 'import torch\nfrom nets import *\nmodel = Net()\nmodel.load_state_dict(torch.load(path)["state_dict"])  # advice replaces this'
        self.follow(script, self.run_folder / "last.ckpt", ['"net.", from a LightningModule', "no place for loss"], ["python", "shell"])

    def test_a_distributed_checkpoint_is_given_to_torch_load(self):
        import torch.distributed.checkpoint as dcp

        dcp.save(Net().state_dict(), checkpoint_id=self.run_folder / "step_10", no_dist=True)
        script = "import torch\nfrom nets import *\nNet().load_state_dict(torch.load(path))"
        self.follow(script, self.run_folder / "step_10", ["several files"], ["shell"])
        command = self.triage("export", self.run_folder / "step_10", "--out", self.home / "one.pt").stderr.split("Run: ")[1]
        self.assertEqual(self.shell(command).returncode, 0)
        Net().load_state_dict(torch.load(self.home / "one.pt"))
