job "app" {
  group "app" {
    network { mode = "bridge" }
    task "app" {
      driver = "exec"
      config { command = "/bin/cat" }
    }
  }
}
