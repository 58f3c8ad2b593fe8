component(legacy PUBLIC client config PRIVATE protocol)
