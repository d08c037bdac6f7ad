"""Fine-tune with a plain Lightning trainer: python examples/fine_tune.py LABELLED_PHOTOS OUT [STEPS]

`crackzoo train --data LABELLED_PHOTOS -o OUT` does the same, and also keeps the best checkpoint.
"""

import sys

import lightning

import zoo
from zoo.segmentation import LabelledDataModule

if __name__ == "__main__":  # loading workers and other devices import this file again
    photos, out, steps = sys.argv[1], sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 1000
    lightning.seed_everything(0)
    data = LabelledDataModule(photos, steps_per_epoch=steps)
    model = zoo.from_pretrained("cracknet-s.general").with_classes(data.classes)
    trainer = lightning.Trainer(max_steps=steps, logger=False, enable_checkpointing=False)
    trainer.fit(model, data)
    trainer.test(model, data)
    if trainer.is_global_zero:
        model.save_pretrained(out)
