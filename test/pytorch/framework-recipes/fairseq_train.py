"""fairseq-train on a tiny language model; a restart runs the same command again."""
import os
import sys
import tempfile
from pathlib import Path

from fairseq import checkpoint_utils
from fairseq_cli import preprocess, train as training

FLOOR, LAST = 2, 3


class Started(Exception):
    pass


def run(*options):
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
    with tempfile.TemporaryDirectory() as data:
        Path(data, "text").write_text("a b c d\n" * 4)
        sys.argv = ["", "--only-source", "--trainpref", f"{data}/text", "--validpref", f"{data}/text", "--destdir", data]
        preprocess.cli_main()
        sizes = "--decoder-layers 1 --decoder-embed-dim 8 --decoder-ffn-embed-dim 8 --decoder-attention-heads 1"
        job = "--task language_modeling --arch transformer_lm --optimizer adam --lr 0.01 --cpu --num-workers 0"
        sys.argv = ["", data, *f"{job} {sizes} --tokens-per-sample 64 --batch-size 8 --save-dir .".split(), *options]
        training.cli_main()


def train(last_save_begins):
    save = checkpoint_utils.save_checkpoint

    def marked(config, trainer, *rest):
        if trainer.get_num_updates() == LAST:
            last_save_begins()
        return save(config, trainer, *rest)

    checkpoint_utils.save_checkpoint = marked
    run("--max-epoch", str(LAST))


def resume(path):
    def report(config, trainer, *_):
        raise Started(trainer.get_num_updates())

    training.train = report
    try:
        run(*(["--restore-file", path] if path else []))
    except Started as started:
        return started.args[0]
