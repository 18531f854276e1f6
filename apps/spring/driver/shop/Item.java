package shop;

import jakarta.persistence.*;

@Entity
public class Item {
    @Id @GeneratedValue public Long id;
    @Version public int version;
    public String name;
    public int stock;
}
