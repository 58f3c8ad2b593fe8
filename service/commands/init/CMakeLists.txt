component(init PUBLIC cli PRIVATE legacy protocol)
