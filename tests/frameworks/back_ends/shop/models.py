from django.db import models


class Order(models.Model):
    orderRef = models.CharField(max_length=64, unique=True)
    quantity = models.PositiveIntegerField()
