job "app" {
  constraint {
    attribute = "${meta.rack}"
    value     = "r1"
  }
  task "app" {
    driver = "exec"
    config { command = "ls" }
  }
}
