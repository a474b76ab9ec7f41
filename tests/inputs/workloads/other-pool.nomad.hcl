job "app" {
  node_pool = "storage"
  group "app" {
    task "app" {
      driver = "raw_exec"
      config {
        command = "sleep"
        args    = ["1000"]
      }
    }
  }
}
