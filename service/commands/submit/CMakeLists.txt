component(submit PUBLIC cli PRIVATE client)
