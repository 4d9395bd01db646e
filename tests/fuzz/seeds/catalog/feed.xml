<feed xmlns:arxiv="a"><entry><id>http://arxiv.org/abs/1501.00001v1</id><title>On x</title><author><name>Ada Example</name></author><arxiv:doi>10.5555/x</arxiv:doi></entry></feed>
