component(serve PUBLIC cli PRIVATE admin_api consumer_api coordinator db legacy logging maintenance webhooks)
