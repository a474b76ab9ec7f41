"""The standing checks, and the verdict. All pure, so a saved history can be judged again anywhere."""
