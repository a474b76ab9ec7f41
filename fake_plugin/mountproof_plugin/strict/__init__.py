"""The fake plugin with `strict` set. It refuses what a conforming CSI driver refuses, with the specified codes."""
