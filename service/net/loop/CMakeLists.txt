component(loop PRIVATE asio)
