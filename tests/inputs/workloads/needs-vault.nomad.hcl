job "app" {
  group "app" {
    task "app" {
      vault {}
      driver = "exec"
      config { command = "cat" }
    }
  }
}
