job "app" {
  task "app" {
    driver = "docker"
    config { image = "absent.invalid/app:1" }
  }
}
