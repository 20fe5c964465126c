"""What a study asks of its raters."""

from analysis.tasks.task import PAPER, Block, Column, Item, Question, Task, load_task
