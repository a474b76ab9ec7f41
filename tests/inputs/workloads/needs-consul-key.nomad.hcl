job "app" {
  group "app" {
    task "motd" {
      template {
        data        = "{{ key \"app/motd\" }}"
        destination = "local/motd"
      }
      driver = "exec"
      config { command = "/bin/ls" }
    }
  }
}
