from mountproof.history.log_lines import is_about_storage


def test_our_own_name_in_a_path_does_not_make_a_line_about_storage():
    assert not is_about_storage("[ERROR] agent.plugin_loader.docker: failed: plugin_dir=/run/mountproof/disk/data")
    assert is_about_storage("[ERROR] client.alloc_runner: failed to unmount: path=/run/mountproof/disk/data")
